package hook

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"continuum/adapters/internal/files"
	"continuum/adapters/internal/git"
	"continuum/lang/plain"
)

// CoverSubdirectories follows Apply for the clients that read no hooks from the root when they start
// below it, and returns what to tell the user. It touches the user's own settings only if it is allowed to.
func (in Installation) CoverSubdirectories(mayUseHome bool) (said string, err error) {
	repository, err := git.Find(in.Folder)
	here, _ := filepath.Abs(in.Folder) // if it fails, so has Find
	here, _ = filepath.EvalSymlinks(here)
	atRoot := err == nil && repository.Root == here
	switch {
	case in.Client != Claude && in.Client != Gemini:
		return "", nil
	case in.Client == Claude && atRoot:
		in.Scope = Local
	case mayUseHome && runtime.GOOS == "windows" && in.Client == Gemini:
		return "", errors.New("on Windows Gemini CLI runs hooks in PowerShell; use --user")
	case mayUseHome:
		in.Scope = Subdirectories
	case in.Remove:
		return "", nil
	default:
		return fmt.Sprintf("%s runs no hook if it starts in a subdirectory. To gate those sessions too, install again with --subdirectories.", in.Client.Title()), nil
	}
	changed, err := in.Apply()
	switch file := plain.Escaped(in.File()); {
	case err != nil || !changed:
		return "", err
	case in.Remove:
		return fmt.Sprintf("Took it out of %s too.", file), nil
	case in.Scope == Local:
		err = keepOutOfGit(repository, ".claude/settings.local.json")
	}
	return fmt.Sprintf("%s gates the sessions that start in a subdirectory. It serves only this clone, so install in each.", plain.Escaped(in.File())), err
}

// keepOutOfGit has this clone ignore a file, unless it does already.
func keepOutOfGit(repository git.Repository, file string) error {
	if _, err := git.Read(context.Background(), repository.Root, "check-ignore", "--quiet", "--no-index", "--", file); !git.Exited(err, 1) {
		return nil // it is ignored, or git does not work here
	}
	path := filepath.Join(repository.CommonDir, "info", "exclude")
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return err
	}
	exclude, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(files.Append(exclude, []byte("\n/"+file+"\n")), exclude.Close())
}
