// Package items searches worlds in which most of the state only ever helps.
//
// A state is a place and an inventory. A place stands for everything that must
// be tracked exactly: the room, the levers, the keys that were spent. An
// inventory has amounts that only rise, and no edge needs one to be low. So a
// player who holds more at the same place can do all that one who holds less can,
// and the subsets of the pickups need not be enumerated.
//
// Any kind of model can be searched by implementing World. A Solver takes every
// pickup that can be fetched and returned from, and branches only on one-way
// edges (solver.go). It then writes out a route (route.go), finds or excludes
// soft locks (locks.go), or estimates what enumeration would cost (size.go).
package items
