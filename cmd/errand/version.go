package main

import "runtime/debug"

// version is what Go stamped on the build: the checkout's tag, or else its time and commit.
func version() string {
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" {
		return "errand " + build.Main.Version
	}
	return "errand (devel)"
}
