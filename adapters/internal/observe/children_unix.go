//go:build unix

package observe

import (
	"os/exec"
	"syscall"
)

// stopWithChildren makes a timeout end the whole of a pipeline, and not only its shell.
func stopWithChildren(process *exec.Cmd) {
	process.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	process.Cancel = func() error { return syscall.Kill(-process.Process.Pid, syscall.SIGKILL) }
}
