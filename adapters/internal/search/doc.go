// Package search ranks texts for a query. It is shared by decisions and by the inspection of a repository. [Terms] splits a text
// into stemmed words, [BM25] scores them, [Rank] orders any scores, and [Ranking.Shares] gives what each ranking adds to a fused
// score. Callers keep their own index and embed their own texts.
package search
