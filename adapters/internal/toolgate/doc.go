// Package toolgate judges an agent's tool calls. The hook and the proxy differ only in their protocols: each describes a
// call with package toolcall, and hands it to a Gate, which holds the policy and the state.
//
// [Open] makes a Gate. [Gate.Judge] turns a call into a document, has package govern judge and record it, and
// returns the ruling. The caller later reports how the call ended, which decides whether it counts as history.
package toolgate
