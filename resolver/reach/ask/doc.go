// Package ask turns a question in words into a search of a registry. [Read] splits the words into tokens, takes out the clauses
// that it can apply (a changed constant, a move that is left out, a deadline), and matches the rest to one name of the policy.
// Every word must be accounted for: one that is not makes the question [Unclear], since it might reverse the answer.
// [Query.Program] then writes the question into a copy of the policy as a goal, for package reach to search.
package ask
