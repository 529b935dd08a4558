// Package markdown is the product's one reader of Markdown. [Parse] finds a file's front matter and sections, and a [Section] gives
// its tables, bullets and checkboxes. Each has a line and byte offsets into the file as it was saved, so an edit can leave the rest
// alone. Code blocks and HTML comments hide what is in them. [Plain] gives text as its reader sees it.
//
// A library would not do: it pads and cuts a table's row to fit the header, and closes an open code block, and both are defects
// that must be reported.
package markdown
