// Package board is the dashboard's read model: what the pages and the HTTP API know of every system.
//
// A [Board] finds the states under a workspace's root, and those that a configuration names. For each [System] it follows the
// log into an [Index], from which any page of records is found in constant time, and it publishes a [Summary]. Pages read only
// those. The one way in which a board changes a state is [System.Decide], which is a person's act of review.
package board
