package diag

// WarningIDs are the kinds of warning that Pi Script and Rift can give.
var WarningIDs = []string{
	"not-enforced", "weaker-step", "never-fails", "never-passes", "conflicting-rules", "shared-maps",
	"arbiter-note", "overruled-entry", "repeated-entry", "monitor-never-fires", "private-misspelt", "stale-quote",
	"not-measured", "releases-all", "repeated-pattern",
}
