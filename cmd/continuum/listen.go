package main

import (
	"context"
	"net/http"
	"os"
	"os/signal"
	"syscall"

	"continuum/adapters/httpguard"
)

// serveHTTP answers at an address until it is interrupted. It calls announce once it listens.
func serveHTTP(guard httpguard.Guard, address string, handler http.Handler, announce func(url string)) error {
	listener, err := guard.Listen(address)
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // so that a second signal ends it at once
	announce("http://" + listener.Addr().String())
	return guard.Serve(ctx, listener, handler)
}
