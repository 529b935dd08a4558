// Package repo observes a repository: what Git knows of it, and the memory
// that it keeps as Markdown. It reports facts, each with its file and line,
// judges none of them, and changes nothing.
//
// Package record reads the notes. The facts go to package doctor, which has policies judge them. Packages work, template and
// upgrade change the memory, and all three do so through package writer, so that a change is whole or absent.
package repo
