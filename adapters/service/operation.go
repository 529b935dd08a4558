package service

import "continuum/adapters/store"

// Operate runs a transaction for a program that joins records of its own to a
// gate's. If it only looks, its changes are thrown away and no state is made.
func (s *State) Operate(onlyLook bool, change func(*store.Tx) error) (warning, err error) {
	return s.transact(onlyLook, change)
}
