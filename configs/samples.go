package configs

import _ "embed" // for the manifest

// SlackManifest is what Slack makes Errand's app from.
//
//go:embed slack-manifest.yaml
var SlackManifest string
