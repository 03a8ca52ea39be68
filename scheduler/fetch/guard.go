package fetch

import (
	"context"
	"net"
	"net/netip"
	"syscall"

	"code.dny.dev/ssrf"
)

// publicOnly returns a dialer control that refuses what is neither public nor allowed. It sees the
// address after name resolution, so no redirect or DNS answer gets round it.
func publicOnly(allow []netip.Prefix) func(network, address string, conn syscall.RawConn) error {
	// A prefix never contains an address of the other family, so both lists can hold all of them.
	return ssrf.New(ssrf.WithAnyPort(), ssrf.WithAllowedV4Prefixes(allow...), ssrf.WithAllowedV6Prefixes(allow...)).Safe
}

type dial = func(ctx context.Context, network, address string) (net.Conn, error)

// onlyTo refuses every host but one, unless that is empty.
func onlyTo(only string, next dial) dial {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		if host, _, _ := net.SplitHostPort(address); only != "" && host != only {
			return nil, &net.DNSError{Name: host, IsNotFound: true}
		}
		return next(ctx, network, address)
	}
}
