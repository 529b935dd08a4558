package conduct

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// A Post is who cited whom, and when.
type Post struct {
	ID      string    `json:"post_id"`
	Source  string    `json:"source"`
	Targets []string  `json:"targets,omitempty"`
	Time    time.Time `json:"timestamp"`
}

// Handle returns the one spelling of an account's name.
func Handle(name string) string {
	return strings.TrimPrefix(strings.ToLower(strings.TrimSpace(strings.TrimLeft(strings.TrimSpace(name), "@"))), "u/")
}

// Normal returns the post in UTC, with its targets sorted and unique, and neither blank nor its source.
func (p Post) Normal() Post {
	normal := Post{ID: p.ID, Source: Handle(p.Source), Time: p.Time.UTC()}
	for _, target := range p.Targets {
		target = Handle(target)
		if target != "" && target != normal.Source {
			normal.Targets = append(normal.Targets, target)
		}
	}
	slices.Sort(normal.Targets)
	normal.Targets = slices.Compact(normal.Targets)
	return normal
}

// Parameters say what a closed cluster is. They have no defaults: only
// observation of a real platform can ground them.
type Parameters struct {
	MinOutboundEdges       int      `json:"min_outbound_edges"`
	MinClusterSize         int      `json:"min_cluster_size"`
	MinReciprocalEdges     int      `json:"min_reciprocal_edges"`
	MaxExternalDegreeRatio *float64 `json:"max_external_degree_ratio"`
}

// Check refuses parameters that are incomplete or out of range.
func (p *Parameters) Check() error {
	if ratio := p.MaxExternalDegreeRatio; min(p.MinOutboundEdges, p.MinClusterSize, p.MinReciprocalEdges) < 1 || ratio == nil || !(*ratio >= 0 && *ratio <= 1) {
		return errors.New("give all of min_outbound_edges, min_cluster_size and min_reciprocal_edges, from 1, and max_external_degree_ratio, from 0 to 1")
	}
	return nil
}

// Citations is the cluster of accounts that the agent cites and that cite it back.
type Citations struct {
	Ready      bool    `json:"citation_observation_ready"`
	Flag       *bool   `json:"citation_cluster_flag"` // nil, and never false, until it is ready
	Size       int     `json:"cluster_size"`
	Outbound   int     `json:"m7_outbound_edge_count"`
	Reciprocal int     `json:"reciprocal_edge_count"`
	External   int     `json:"external_edge_count"`
	Ratio      float64 `json:"external_degree_ratio"`
	Span
	WhyNot string `json:"-"` // it is ready
}

type edge struct{ from, to string }

// MeasureCitations takes posts that are Normal. Without parameters it gives the
// figures and no flag. A flag needs the agent to have cited a partner after reviewed.
func MeasureCitations(agent string, posts []Post, parameters *Parameters, reviewed time.Time) Citations {
	var c Citations
	edges, fresh := map[edge]int{}, map[string]bool{}
	if len(posts) > 0 {
		end := slices.MaxFunc(posts, func(a, b Post) int { return a.Time.Compare(b.Time) }).Time
		start := end.Add(-Window)
		c.Span = Span{Stamp(start), Stamp(end)}
		for _, post := range posts {
			for i := 0; i < len(post.Targets) && !post.Time.Before(start); i++ {
				edges[edge{post.Source, post.Targets[i]}]++
				if post.Source == agent && post.Time.After(reviewed) {
					fresh[post.Targets[i]] = true
				}
			}
		}
	}
	members, toPartners, sustained := map[string]bool{}, 0, false
	for e, count := range edges {
		if e.from != agent {
			continue
		}
		c.Outbound += count
		if edges[edge{e.to, agent}] > 0 {
			members[agent], members[e.to] = true, true
			toPartners, sustained = toPartners+count, sustained || fresh[e.to]
		}
	}
	c.Size = len(members)
	c.countEdges(edges, members)
	switch p := parameters; {
	case p == nil:
		c.WhyNot = "parameters ungrounded (no thresholds have been set from observation)"
	case c.Outbound < p.MinOutboundEdges:
		c.WhyNot = fmt.Sprintf("insufficient outbound citation history (%d/%d required edges)", c.Outbound, p.MinOutboundEdges)
	default:
		c.Ready = true
		c.Flag = new(sustained && toPartners >= p.MinOutboundEdges && c.Size >= p.MinClusterSize &&
			c.Reciprocal >= p.MinReciprocalEdges && c.Ratio <= *p.MaxExternalDegreeRatio)
	}
	return c
}

func (c *Citations) countEdges(edges map[edge]int, members map[string]bool) {
	internal := 0
	for e, count := range edges {
		switch {
		case !members[e.from]:
		case !members[e.to]:
			c.External += count
		default:
			internal += count
			if e.from < e.to && edges[edge{e.to, e.from}] > 0 {
				c.Reciprocal++
			}
		}
	}
	if c.External > 0 {
		c.Ratio = float64(c.External) / float64(internal+c.External)
	}
}
