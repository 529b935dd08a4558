// Package work creates and edits WORK and Initiative records. An edit changes
// only the bytes that it must, under the worktree's lock, and is put to the
// Doctor before it is written: what a record may say is for its policy to judge.
package work
