package httpguard

import (
	"context"

	"golang.org/x/sync/semaphore"
)

// A request takes far more memory than its size: a list of digits has a value of 32 bytes for every two, and a list is copied as it grows.
const (
	memoryForRequests = 320 << 20
	leastCost         = 256 << 10
	copiesOfBody      = 6
	valueBytesPerByte = 44
	maxValueBytes     = 168 << 20 // a document has at most 2,000,000 values that rules read
)

// A MemoryBudget bounds the memory that all the requests of one server take together. Goroutines may share it.
type MemoryBudget struct{ free *semaphore.Weighted }

// NewMemoryBudget returns a budget of which nothing is reserved.
func NewMemoryBudget() MemoryBudget { return MemoryBudget{semaphore.NewWeighted(memoryForRequests)} }

// Reserve waits for as much memory as a request of some size could take. Unless there is an error, release must be called.
func (b MemoryBudget) Reserve(ctx context.Context, size int64) (release func(), err error) {
	cost := copiesOfBody*size + min(valueBytesPerByte*size, maxValueBytes)
	cost = min(max(cost, leastCost), memoryForRequests)
	return func() { b.free.Release(cost) }, b.free.Acquire(ctx, cost)
}
