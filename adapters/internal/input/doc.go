// Package input finds documents in files, directories and standard input, and
// gives each as JSON, with the place of every value in its file.
//
// A walk turns Sources into a Source for each file. A Reader hands those out as
// batches: several small files that are not yet open, or some whole documents of
// a large file or a pipe. So a stream of any length takes constant memory, and
// Batch.Documents, which does the parsing, can run on every core. YAML and the
// formats of package formats are written as JSON, so that there is one decoder.
package input
