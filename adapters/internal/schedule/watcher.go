package schedule

import (
	"context"
	"fmt"
	"net/http"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"continuum/adapters/internal/schedule/config"
	"continuum/adapters/internal/schedule/runs"
	"continuum/lang/english"
)

// A Watcher runs a configuration's systems on their intervals, and follows its
// changes. As a handler it serves /metrics and /healthz, from memory.
type Watcher struct {
	report func(*Report)
	say    func(string)
	shared *shared
	files  *follower

	config  *config.Config
	workers atomic.Pointer[[]*worker]
	refused atomic.Bool // the file is wrong, and an earlier one is in use
}

// New returns a watcher, which must then Run. Calls to report and say do not overlap.
func New(from *config.Config, options Options, report func(*Report), say func(string)) (*Watcher, error) {
	var output sync.Mutex
	var warned sync.Once
	w := &Watcher{config: from, shared: newShared(options.AllTraces)}
	w.report = func(r *Report) { output.Lock(); defer output.Unlock(); report(r) }
	w.say = func(text string) { output.Lock(); defer output.Unlock(); say(text) }
	w.workers.Store(new([]*worker))
	var err error
	if w.files, err = newFollower(func(err error) {
		warned.Do(func() { w.say(fmt.Sprintf("A directory cannot be followed (%v), so after a change send SIGHUP.", err)) })
	}); err != nil {
		return nil, fmt.Errorf("changes to files cannot be followed: %w", err)
	}
	return w, nil
}

// Reload reads every file again, for a file system that does not tell of changes.
func (w *Watcher) Reload() { w.files.signalAll() }

// Run returns once ctx has ended and each commit in progress is done.
func (w *Watcher) Run(ctx context.Context) {
	defer w.files.watcher.Close()
	edited := make(chan struct{}, 1)
	w.files.follow(edited, []string{w.config.Path})
	w.adopt(ctx, w.config)
	w.say(fmt.Sprintf("Watching %s.", english.Count(len(w.config.Systems), "system")))
	for {
		select {
		case <-ctx.Done():
			for _, worker := range *w.workers.Load() {
				<-worker.done
			}
			return
		case <-edited:
			quiet(ctx, edited)
			w.files.follow(edited, []string{w.config.Path})
			w.reload(ctx)
		}
	}
}

func (w *Watcher) reload(ctx context.Context) {
	next, err := config.Load(w.config.Path)
	if wasRefused := w.refused.Swap(err != nil); err != nil {
		w.say(fmt.Sprintf("%v\nThe change is refused, and the configuration before it stays in use.", err))
	} else if wasRefused || !reflect.DeepEqual(next, w.config) {
		w.adopt(ctx, next)
		w.say(fmt.Sprintf("Reloaded: watching %s.", english.Count(len(next.Systems), "system")))
	}
}

// adopt leaves alone each worker whose settings are the same.
func (w *Watcher) adopt(ctx context.Context, next *config.Config) {
	before, sameChannels := map[string]*worker{}, reflect.DeepEqual(next.Notify, w.config.Notify)
	for _, worker := range *w.workers.Load() {
		before[worker.Name] = worker
	}
	var workers []*worker
	var starts []func()
	for _, system := range next.Systems {
		old := before[system.Name]
		if old != nil && sameChannels && reflect.DeepEqual(old.System, system) {
			workers = append(workers, old)
			delete(before, system.Name)
			continue
		}
		changed := old != nil && !reflect.DeepEqual(old.Observe, system.Observe)
		own, stop := context.WithCancel(ctx)
		fresh := &worker{
			job: w.shared.job(next, system), files: w.files, report: w.report, stop: stop,
			done: make(chan struct{}), edited: make(chan struct{}, 1), written: make(chan struct{}, 1),
		}
		fresh.health.Store(&runs.Health{Name: system.Name, Scheduled: true})
		if old != nil {
			fresh.health.Store(old.health.Load())
		}
		workers, starts = append(workers, fresh), append(starts, func() { fresh.loop(own, changed) })
	}
	for _, old := range before {
		old.stop()
	}
	for _, old := range before {
		<-old.done
	}
	for _, start := range starts {
		go start()
	}
	w.config = next
	w.workers.Store(&workers)
}

func (w *Watcher) ServeHTTP(out http.ResponseWriter, request *http.Request) {
	var healths []runs.Health
	for _, worker := range *w.workers.Load() {
		healths = append(healths, *worker.health.Load())
	}
	switch request.URL.Path {
	case "/metrics":
		out.Header().Set("Content-Type", runs.MetricsType)
		_, _ = out.Write(runs.Metrics(healths, time.Now())) // the client has gone
	case "/healthz":
		text, healthy := runs.HealthText(healths, time.Now())
		if w.refused.Load() {
			text, healthy = "the configuration was changed and is wrong; the one before it is in use\n"+strings.TrimPrefix(text, "ok\n"), false
		}
		out.Header().Set("Content-Type", "text/plain; charset=utf-8")
		if !healthy || healths == nil {
			out.WriteHeader(http.StatusServiceUnavailable)
		}
		_, _ = fmt.Fprint(out, text)
	default:
		http.Error(out, "there are /metrics and /healthz", http.StatusNotFound)
	}
}
