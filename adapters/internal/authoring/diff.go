package authoring

import (
	"cmp"
	"sync"

	"continuum/adapters/govern"
	"continuum/adapters/service"
	"continuum/lang/program"
	"continuum/resolver/analysis"
)

// Diff has the arbiter of one policy on this machine judge another.
func Diff(oldPath string, setOld map[string]string, newPath string, setNew map[string]string) (*analysis.Report, error) {
	var old *program.Program
	var oldErr error
	var compiling sync.WaitGroup
	compiling.Go(func() { old, oldErr = service.CompilePolicy(oldPath, setOld) })
	next, err := service.CompilePolicy(newPath, setNew)
	compiling.Wait()
	if oldErr != nil || err != nil {
		return nil, cmp.Or(oldErr, err)
	}
	return govern.Compare(old, next), nil
}
