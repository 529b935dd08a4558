package board

import (
	"slices"
	"strings"

	"continuum/adapters/govern"
	"continuum/adapters/internal/logindex"
	"continuum/adapters/internal/schedule/runs"
)

// MaxSearchedInstances is of how many waiting instances a search reads the calls. Of the rest it reads the key and the rule.
const MaxSearchedInstances = 5000

// A Task is one decision that waits for a person: a review, or else the freeze, change of policy or declarations of its Case.
type Task struct {
	Case
	Review *govern.Incident
	// Declined is the act by which a person declined the same snapshot before, or nil.
	Declined *Event
}

// A Worklist is a page of tasks.
type Worklist struct {
	Listed[Task]
	Waiting    int // tasks, before any search
	Unseen     int // systems that cannot be read, or have not been yet
	Unsearched int // instances past MaxSearchedInstances
}

// tasksOf returns an instance's freeze, and then its reviews.
func tasksOf(c Case) (tasks []Task) {
	if c.Freeze != nil {
		tasks = append(tasks, Task{Case: c})
	}
	for i := range c.Reviews {
		tasks = append(tasks, Task{Case: c, Review: &c.Reviews[i]})
	}
	return tasks
}

// Tasks returns what waits for a person in one instance.
func (g *System) Tasks(c Case) []Task {
	tasks := tasksOf(c)
	for i := range tasks {
		g.findDecline(&tasks[i])
	}
	return tasks
}

func (g *System) findDecline(task *Task) {
	if task.Review != nil {
		task.Declined = g.act(task.Review.Declined)
	}
}

// ownTasks returns those of the system as a whole.
func (s *Summary) ownTasks() (tasks []Task) {
	if s.Change != nil {
		tasks = append(tasks, Task{Case: Case{System: s.Name, AsOf: s.Records, Condition: runs.InReview, Change: s.Change}})
	}
	if len(s.Requests) > 0 {
		tasks = append(tasks, Task{Case: Case{System: s.Name, AsOf: s.Records, Condition: runs.InReview, Requests: s.Requests}})
	}
	return tasks
}

// waitingRows returns the frozen instances and then those with reviews, the oldest first, so that an agent's retries move nothing.
func (g *System) waitingRows() (rows []logindex.Row) {
	g.indexLock.RLock()
	defer g.indexLock.RUnlock()
	for _, condition := range [...]runs.Condition{runs.Frozen, runs.InReview} {
		for _, row := range slices.SortedFunc(g.index.Rows(condition), logindex.CompareAge) {
			rows = append(rows, *row)
		}
	}
	return rows
}

// pageOfTasks reads only the instances that are on a page. Its offset counts from the system's first task.
func (g *System) pageOfTasks(summary *Summary, page Page) ([]Task, error) {
	tasks := summary.ownTasks()
	var rows []logindex.Row
	position := len(tasks)
	skipped := 0
	for _, row := range g.waitingRows() {
		if position >= page.Offset+page.Limit {
			break
		}
		count := row.Reviews
		if row.Condition == runs.Frozen {
			count++
		}
		position += count
		if position <= page.Offset {
			skipped += count
		} else {
			rows = append(rows, row)
		}
	}
	cases, err := g.cases(rows)
	for _, c := range cases {
		tasks = append(tasks, tasksOf(c)...)
	}
	return pageOf(tasks, Page{page.Offset - skipped, page.Limit}), err
}

// text is what a search looks in.
func (t *Task) text() string {
	parts := append([]string{t.System}, t.Requests...)
	switch {
	case t.Change != nil:
		parts = append(append(parts, "policy"), t.Change.Changes...)
	case t.Review != nil:
		parts = append(parts, t.Entity, t.Key, string(ShownPart(t.Review.State)), OneLine(t.Review.State, t.Review.Findings))
		for _, finding := range t.Review.Findings {
			parts = append(parts, finding.Constraint)
		}
	case t.InstanceStatus != nil:
		parts = append(parts, t.Entity, t.Key, t.Freeze.Constraint, "frozen")
	}
	return strings.Join(parts, " ")
}

func holdsAll(text string, words []string) bool {
	text = strings.ToLower(text)
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
}

// searchTasks returns the tasks that hold every word of a search.
func (g *System) searchTasks(summary *Summary, search string, list *Worklist, budget *int) ([]Task, error) {
	words := strings.Fields(strings.ToLower(search))
	rows := slices.DeleteFunc(g.waitingRows(), func(row logindex.Row) bool {
		*budget--
		unread := *budget < 0 && !row.HasKey(search) && (*budget < -MaxSearchedInstances || !holdsAll(row.String()+" "+row.Rule, words))
		if unread {
			list.Unsearched++
		}
		return unread
	})
	cases, err := g.cases(rows)
	tasks := summary.ownTasks()
	for _, c := range cases {
		tasks = append(tasks, tasksOf(c)...)
	}
	return slices.DeleteFunc(tasks, func(t Task) bool { return !t.hasKey(search) && !holdsAll(t.text(), words) }), err
}

func (t *Task) hasKey(key string) bool { return t.InstanceStatus != nil && t.HasKey(key) }

// Worklist lists what waits for a person in every system, one decision at a time. A search puts an exact key first.
func (b *Board) Worklist(search string, page Page) *Worklist {
	b.wakeForList()
	freshen(pageOf(b.ranking().systems, Page{Limit: page.Limit}))
	order := b.ranking()
	list := &Worklist{Listed: Listed[Task]{Total: order.totals.Tasks}, Waiting: order.totals.Tasks, Unseen: order.totals.Unseen}
	systems, budget, offset := map[string]*System{}, MaxSearchedInstances, page.Offset
	for i, summary := range order.summaries {
		g := order.systems[i]
		var tasks []Task
		var err error
		switch {
		case summary.Tasks == 0:
		case search != "":
			tasks, err = g.searchTasks(summary, search, list, &budget)
		case offset < summary.Tasks && len(list.Items) < page.Limit:
			tasks, err = g.pageOfTasks(summary, Page{offset, page.Limit - len(list.Items)})
		}
		if err != nil {
			list.Unseen++ // the others can still be reviewed
		}
		systems[summary.Name], list.Items, offset = g, append(list.Items, tasks...), max(0, offset-summary.Tasks)
	}
	if search != "" {
		list.Total = len(list.Items)
		list.Items = pageOf(exactFirst(list.Items, func(t Task) bool { return t.hasKey(search) }), page)
	}
	for i := range list.Items {
		systems[list.Items[i].System].findDecline(&list.Items[i])
	}
	return list
}

// exactFirst moves the exact matches of a search to the front, and otherwise keeps the order.
func exactFirst[T any](all []T, isExact func(T) bool) []T {
	var exact, others []T
	for _, item := range all {
		if isExact(item) {
			exact = append(exact, item)
		} else {
			others = append(others, item)
		}
	}
	return append(exact, others...)
}
