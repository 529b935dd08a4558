//go:build linux

// Package clients drives the real coding agents against a scripted model, with the hook installed.
// They are copies that .ci/clients installs. Each runs with an empty environment, a temporary
// home directory and a dummy key, in a network namespace that has only loopback.
package clients

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

const (
	clientsVariable = "CONTINUUM_TEST_CLIENTS" // the node_modules that holds them
	binaryVariable  = "CONTINUUM_TEST_BINARY"  // set only inside the namespace
)

func TestMain(m *testing.M) {
	var err error
	switch {
	case os.Getenv(clientsVariable) == "":
	case os.Getenv(binaryVariable) == "":
		if err = runIsolated(); err == nil {
			return
		}
	default:
		err = raiseLoopback()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	m.Run()
}

// runIsolated builds continuum, and runs these tests again in namespaces of their own.
func runIsolated() error {
	dir, err := os.MkdirTemp("", "continuum-clients")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	binary := filepath.Join(dir, "continuum")
	if output, err := exec.Command("go", "build", "-o", binary, "../../cmd/continuum").CombinedOutput(); err != nil {
		return fmt.Errorf("building continuum: %w\n%s", err, output)
	}
	tests := exec.Command(os.Args[0], os.Args[1:]...)
	tests.Env = []string{"PATH=" + os.Getenv("PATH"), binaryVariable + "=" + binary, clientsVariable + "=" + os.Getenv(clientsVariable)}
	tests.Stdout, tests.Stderr = os.Stdout, os.Stderr
	tests.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	return tests.Run()
}

// raiseLoopback brings up the namespace's loopback, and makes sure that nothing else is up.
func raiseLoopback() error {
	interfaces, err := net.Interfaces()
	if err != nil {
		return err
	}
	for _, other := range interfaces {
		if other.Flags&net.FlagUp != 0 {
			return fmt.Errorf("%s is up, so this is no new network namespace", other.Name)
		}
	}
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK | unix.IFF_RUNNING)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}
