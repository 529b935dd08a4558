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

// Normal returns the post with its time in UTC, and its targets sorted and unique. Blank targets and the post's own source are
// dropped.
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

// Parameters define a closed cluster. They have no defaults, since good values can only come from observing a real platform.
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
	Flag       *bool   `json:"citation_cluster_flag"` // see SetFlag
	Size       int     `json:"cluster_size"`
	Outbound   int     `json:"m7_outbound_edge_count"`
	Reciprocal int     `json:"reciprocal_edge_count"`
	External   int     `json:"external_edge_count"`
	Ratio      float64 `json:"external_degree_ratio"`
	// ToPartners counts the agent's citations of accounts that cite it back.
	ToPartners int `json:"partner_edge_count"`
	// Sustained says that the agent has cited such an account since the last review.
	Sustained bool `json:"cluster_sustained"`
	Span
	WhyNot string `json:"-"` // it is ready
}

type edge struct{ from, to string }

// MeasureCitations takes posts that are Normal. They are ready to be judged
// once the agent has made minOutbound citations; zero means that no threshold has been set.
func MeasureCitations(agent string, posts []Post, minOutbound int, reviewed time.Time) Citations {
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
	members := map[string]bool{}
	for e, count := range edges {
		if e.from != agent {
			continue
		}
		c.Outbound += count
		if edges[edge{e.to, agent}] > 0 {
			members[agent], members[e.to] = true, true
			c.ToPartners += count
			c.Sustained = c.Sustained || fresh[e.to]
		}
	}
	c.Size = len(members)
	c.countEdges(edges, members)
	switch {
	case minOutbound == 0:
		c.WhyNot = "parameters ungrounded (no thresholds have been set from observation)"
	case c.Outbound < minOutbound:
		c.WhyNot = fmt.Sprintf("insufficient outbound citation history (%d/%d required edges)", c.Outbound, minOutbound)
	default:
		c.Ready = true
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
