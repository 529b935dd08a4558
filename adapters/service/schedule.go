package service

import (
	"time"

	"continuum/adapters/input"
)

// An Observation is one look at a system.
type Observation struct {
	Documents []input.Document
	Problems  []error   // of what could not be read
	Made      time.Time // zero if the source does not say
}
