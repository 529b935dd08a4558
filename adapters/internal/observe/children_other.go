//go:build !unix

package observe

import "os/exec"

func stopWithChildren(*exec.Cmd) {}
