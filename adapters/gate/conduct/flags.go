package conduct

// The starter policy compares the measures with thresholds of its own. Moltbook's original policy has no thresholds: it reads
// one flag for each measure, and so does "gate observe --format json". A flag is nil, and never false, until its measure is ready.

// SetFlag sets cadence_anomaly, which holds for a spread of at most 10 seconds.
func (c *Cadence) SetFlag() {
	const maxSpreadSeconds = 10
	if c.Ready {
		c.Anomaly = new(c.Spread != nil && *c.Spread <= maxSpreadSeconds)
	}
}

// SetFlag sets citation_cluster_flag, if the configuration has parameters.
func (c *Citations) SetFlag(p *Parameters) {
	if c.Ready && p != nil {
		c.Flag = new(c.Sustained && c.ToPartners >= p.MinOutboundEdges && c.Size >= p.MinClusterSize &&
			c.Reciprocal >= p.MinReciprocalEdges && c.Ratio <= *p.MaxExternalDegreeRatio)
	}
}
