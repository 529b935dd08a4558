// Package english holds what the product knows of English: plurals and lists for messages, and the one word splitter,
// stemmer and edit distance that searches and suggestions share.
package english
