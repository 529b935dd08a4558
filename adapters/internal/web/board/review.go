package board

import (
	"errors"
	"fmt"

	"continuum/adapters/govern"
	"continuum/adapters/internal/logindex"
	"continuum/adapters/internal/schedule/runs"
	"continuum/adapters/internal/workspace"
	"continuum/adapters/service"
	"continuum/adapters/store"
	"continuum/lang/plain"
)

func noInstance(id string) error {
	return fmt.Errorf("%w instance %s", workspace.ErrNotFound, plain.Quoted(id))
}

// An InstanceQuery picks instances.
type InstanceQuery struct {
	Conditions []runs.Condition // any, if there are none
	Search     string           // in the key
	Page
}

// Instances lists instances: the most pressing first, and then the latest. A search puts an exact match first.
func (g *System) Instances(q InstanceQuery) *Listed[logindex.Row] {
	if q.Conditions == nil {
		q.Conditions = logindex.InstanceConditions()
	}
	g.indexLock.RLock()
	defer g.indexLock.RUnlock()
	listed := new(Listed[logindex.Row])
	if q.Search != "" {
		found := g.index.Search(q.Search, q.Conditions...)
		listed.Total = len(found)
		for _, row := range pageOf(found, q.Page) {
			listed.Items = append(listed.Items, *row)
		}
		return listed
	}
	listed.Total = g.index.Count(q.Conditions...)
	for row := range g.index.Rows(q.Conditions...) {
		if len(listed.Items) == q.Limit {
			break
		}
		q.Offset--
		if q.Offset < 0 {
			listed.Items = append(listed.Items, *row)
		}
	}
	return listed
}

// A Case is all that a person needs to decide about an instance; or else a
// system's waiting declarations, or its waiting change of policy.
type Case struct {
	System                 string         `json:"system"`
	AsOf                   int64          `json:"as_of"` // the last record that this takes in
	Condition              runs.Condition `json:"condition"`
	*govern.InstanceStatus `json:",inline"`
	Requests               []string     `json:"waiting_declarations,omitempty"`
	Change                 *govern.Wait `json:"waiting_change,omitzero"`
}

// Instance returns one instance, by its id.
func (g *System) Instance(id string) (*Case, error) {
	g.indexLock.RLock()
	row := g.index.Row(id)
	if row != nil {
		row = new(*row)
	}
	g.indexLock.RUnlock()
	if row == nil {
		return nil, noInstance(id)
	}
	cases, err := g.cases([]logindex.Row{*row})
	if err == nil && cases == nil {
		err = noInstance(id)
	}
	if err != nil {
		return nil, err
	}
	return &cases[0], nil
}

func (g *System) cases(rows []logindex.Row) (cases []Case, err error) {
	err = g.view(func(tx *store.Tx) error {
		for _, row := range rows {
			status, err := govern.ReadInstance(tx, row.ID)
			if err != nil {
				return err
			}
			if status != nil {
				cases = append(cases, Case{System: g.name, AsOf: tx.Head().Records, Condition: row.Condition, InstanceStatus: status})
			}
		}
		return nil
	})
	return cases, err
}

// A Queue is a page of what waits for a person.
type Queue struct {
	Listed[Case] `json:",inline"`
	// Unseen is how many systems cannot be read, or have not been yet. More may wait in those.
	Unseen int `json:"unseen_systems"`
}

// Queue lists what is frozen or waits for review, in every system.
func (b *Board) Queue(page Page) *Queue {
	b.wakeForList()
	systems := b.ranking().systems
	freshen(pageOf(systems, Page{Limit: page.Limit}))
	order := b.ranking()
	queue := &Queue{Listed[Case]{Total: order.totals.ForReview}, order.totals.Unseen}
	for i, summary := range order.summaries {
		if len(queue.Items) == page.Limit || summary.rank > rankOf(runs.InReview) {
			break
		}
		if page.Offset >= summary.ForReview {
			page.Offset -= summary.ForReview
			continue
		}
		g := order.systems[i]
		rows := g.Instances(InstanceQuery{Conditions: []runs.Condition{runs.Frozen, runs.InReview}, Page: Page{page.Offset, page.Limit - len(queue.Items)}})
		cases, err := g.cases(rows.Items)
		if err != nil {
			queue.Unseen, page.Offset = queue.Unseen+1, 0 // the others can still be reviewed
			continue
		}
		now := g.Summary()
		queue.Items, page.Offset = append(queue.Items, cases...), 0
		if now.Change != nil && len(queue.Items) < page.Limit {
			queue.Items = append(queue.Items, Case{System: g.name, AsOf: now.Records, Condition: runs.InReview, Change: now.Change})
		}
		if len(now.Requests) > 0 && len(queue.Items) < page.Limit {
			queue.Items = append(queue.Items, Case{System: g.name, AsOf: now.Records, Condition: runs.InReview, Requests: now.Requests})
		}
	}
	return queue
}

// A Decision is an act of review.
type Decision struct {
	Act      string `json:"act"`
	Instance string `json:"instance"` // its id, to clear or reset
	Review   int64  `json:"review"`   // to approve or decline
	// AsOf is the last record that the person saw. An instance that has broken a rule since is left alone,
	// unless it was frozen and had already broken that rule.
	AsOf             int64 `json:"as_of"`
	govern.Signature `json:",inline"`
}

// Decided is what an act of review did.
type Decided struct {
	Done    []string `json:"done"`
	Record  int64    `json:"record,omitzero"` // none if nothing was changed
	Earlier *Event   `json:"-"`               // the act that left nothing to change, if that is known
}

// Decide carries out an act of review. The caller must have made sure that a person asks.
func (g *System) Decide(d Decision) (*Decided, error) {
	if d.Check() != nil {
		return nil, errors.New("give your name and a reason, in at most 4,096 bytes: the log must say who did this and why")
	}
	act, err := d.act()
	if err != nil {
		return nil, err
	}
	state, err := g.open()
	if err != nil {
		return nil, err
	}
	if g.Summary().Condition == FromV02 {
		return nil, errors.New("this state is from v0.2, and has nothing to review until a check takes it over")
	}
	decided := new(Decided)
	decided.Done, err = state.Do(d.Signature, func(tx *store.Tx, by govern.Signature) ([]string, error) {
		before := tx.Head()
		lines, err := act(tx, by)
		if err == nil && tx.Head() != before {
			decided.Record = tx.Head().Records
		}
		return lines, err
	})
	await(startReading([]*System{g}), listPatience)
	if decided.Record == 0 {
		return g.settle(d, decided, err)
	}
	return decided, err
}

func (d Decision) act() (service.Act, error) {
	switch onInstance := map[string]func(*store.Tx, govern.Selection, govern.Signature) ([]string, error){"clear": govern.Clear, "reset": govern.ResetCounts}[d.Act]; {
	case onInstance != nil && d.Instance != "" && d.Review == 0:
		return func(tx *store.Tx, by govern.Signature) ([]string, error) {
			in, err := govern.ReadInstance(tx, d.Instance)
			if err != nil {
				return nil, err
			} else if in == nil {
				return nil, noInstance(d.Instance)
			}
			return onInstance(tx, govern.Selection{Entity: in.Entity, Key: &in.Key, AsOf: d.AsOf}, by)
		}, nil
	case (d.Act == "approve" || d.Act == "decline") && d.Review != 0 && d.Instance == "":
		return func(tx *store.Tx, by govern.Signature) ([]string, error) {
			return govern.Decide(tx, d.Review, d.Act == "approve", by)
		}, nil
	}
	return nil, errors.New(`act is "clear" or "reset", with an instance; or "approve" or "decline", with a review`)
}
