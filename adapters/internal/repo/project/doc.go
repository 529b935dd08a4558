// Package project joins the parts of a repository's memory to the policies on this machine. A [DoctorRun] finds the root, loads
// the policies and runs the Doctor. [OpenEditor] returns the editor of work records, which has the Doctor judge each edit before
// it is saved.
package project
