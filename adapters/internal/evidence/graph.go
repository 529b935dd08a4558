package evidence

import (
	"slices"
	"strings"

	"continuum/lang/english"
)

// Limits of the walk from the question's own nodes.
const (
	MaxEdges = 144
	MaxDepth = 3
)

// A Route says whether the question needed a graph.
type Route struct {
	Path       string   `json:"path"`
	GraphUsed  bool     `json:"graphUsed"`
	Validators []string `json:"validators"` // the kinds of check that ran
	Reason     string   `json:"reason"`
}

// A Graph is the claims and entities near a question. It is for finding one's
// way, and never proves that something can be reached.
type Graph struct {
	Version string `json:"version"`
	Nodes   []Node `json:"nodes"`
	Edges   []Edge `json:"edges"`
	Receipt struct {
		Seeds       []string `json:"seedNodeIds"`
		Complete    bool     `json:"graphTraversalComplete"`
		TruncatedBy []string `json:"truncatedBy"`
	} `json:"receipt"`
}

// A Node is a claim or an entity, by its own id.
type Node struct {
	ID        string `json:"id"`
	Kind      string `json:"kind"`
	Key       string `json:"key"`
	Label     string `json:"label"`
	Grounding string `json:"grounding"` // grounded or conflicted
}

// An Edge is a relation, or "mentions", or "contradicts".
type Edge struct {
	Relation string `json:"relation"`
	From     string `json:"from"`
	To       string `json:"to"`
}

const questionWords = "who what where when"

// isLookup is true for one short clause that asks nothing of causes, order or agreement.
func isLookup(question string) bool {
	const (
		causes    = "affect affected affects because cause caused causes depend depends if lead leads need needs prerequisite require required requires result results why"
		order     = "after before earlier first later next order then until"
		agreement = "agree change changed changes conflict conflicts consistent contradict contradicts differ disagree"
		openers   = questionWords + " are can could did do does how is was were why will would"
	)
	words := Words(question)
	if len(words) == 0 || len(words) > 24 || !english.Among(words[0], questionWords) || anyAmong(causes+" "+order+" "+agreement, words) {
		return false
	}
	for i, word := range words[1:] {
		if english.Among(words[i], "and but or") && english.Among(word, openers) {
			return false
		}
	}
	return !strings.ContainsAny(strings.TrimRight(question, "?; \t\r\n"), "?;")
}

func (c *compiler) route() {
	validators := []string{"exact_span", "claim_frame", "entity_ambiguity", "source_disagreement", "relation_direction"}
	c.Route = (Route{"direct_lookup", false, validators, "The question is one short look-up."})
	if !isLookup(c.Question) {
		c.Route = Route{"question_graph", true, validators, "The question may turn on causes, order or agreement."}
		c.Graph = c.wholeGraph().near(c.terms)
	}
}

func (c *compiler) wholeGraph() *Graph {
	g := new(Graph)
	for _, r := range c.Relations {
		g.Edges = append(g.Edges, Edge{r.Relation, r.From, r.To})
	}
	var conflicted []string
	for _, conflict := range c.Conflicts {
		conflicted = Set(conflicted, conflict.Positive, conflict.Negative)
		stances := each(conflict.claims, func(c *Claim) string { return c.Polarity + c.says.values })
		for i, a := range conflict.claims {
			for j, b := range conflict.claims[:i] {
				if stances[i] != stances[j] {
					g.Edges = append(g.Edges, Edge{"contradicts", a.ID, b.ID})
				}
			}
		}
	}
	for _, claim := range c.Claims {
		node := Node{claim.ID, "claim", claim.Key, claim.Quote, "grounded"}
		if slices.Contains(conflicted, claim.ID) {
			node.Grounding = "conflicted"
		}
		g.Nodes = append(g.Nodes, node)
		for _, entity := range Set(each(mentionsIn(claim, c.EntityPackage.Mentions), entityOf)) {
			g.Edges = append(g.Edges, Edge{"mentions", claim.ID, entity})
		}
	}
	for _, e := range c.EntityPackage.Entities {
		g.Nodes = append(g.Nodes, Node{e.ID, "entity", normalise(e.Name), e.Name, "grounded"})
	}
	return g
}

// near walks both ways from the nodes that share a word with the question, or
// from all of them if none does.
func (g *Graph) near(terms []string) *Graph {
	near, depths := &Graph{Version: "continuity.question-graph.v1"}, map[string]int{}
	seeds := slices.DeleteFunc(slices.Clone(g.Nodes), func(n Node) bool { return !sharesWord(terms, n.Key) })
	if len(seeds) == 0 {
		seeds = g.Nodes
	}
	for _, n := range seeds {
		near.Receipt.Seeds, depths[n.ID] = append(near.Receipt.Seeds, n.ID), 0
	}
	rest := g.Edges
	for depth := 0; depth <= MaxDepth; depth++ {
		rest = slices.DeleteFunc(rest, func(e Edge) bool {
			from, hasFrom := depths[e.From]
			to, hasTo := depths[e.To]
			switch {
			case (!hasFrom || from != depth) && (!hasTo || to != depth):
				return false
			case depth == MaxDepth && hasFrom != hasTo:
				near.Receipt.TruncatedBy = Set(near.Receipt.TruncatedBy, []string{"depth"})
				return true
			case len(near.Edges) == MaxEdges:
				near.Receipt.TruncatedBy = Set(near.Receipt.TruncatedBy, []string{"edges"})
				return true
			case !hasFrom:
				depths[e.From] = depth + 1
			case !hasTo:
				depths[e.To] = depth + 1
			}
			near.Edges = append(near.Edges, e)
			return true
		})
	}
	near.Nodes = slices.DeleteFunc(slices.Clone(g.Nodes), func(n Node) bool { _, reached := depths[n.ID]; return !reached })
	near.Receipt.Complete = near.Receipt.TruncatedBy == nil
	return near
}
