package fetch

import (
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
