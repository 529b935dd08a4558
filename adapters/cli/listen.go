package cli

import (
	"net/http"

	"continuum/adapters/internal/httpguard"
)

// serveHTTP answers at an address until it is interrupted. It calls announce once it listens.
func serveHTTP(guard httpguard.Guard, address string, handler http.Handler, announce func(url string)) error {
	listener, err := guard.Listen(address)
	if err != nil {
		return err
	}
	ctx, stop := untilSignalled()
	defer stop()
	announce("http://" + listener.Addr().String())
	return guard.Serve(ctx, listener, handler)
}
