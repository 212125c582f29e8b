package main

import (
	_ "embed"
	"fmt"
)

// pluginName is also that of the plugin's server, and of the marketplace that lists the plugin alone.
const pluginName = "marker-watch"

var (
	//go:embed templates/mcp.json
	pluginServer []byte
	//go:embed templates/hooks.json
	pluginHooks []byte
	//go:embed templates/plugin.md
	pluginReadme []byte
)

type person struct {
	Name string `json:"name"`
}

type pluginManifest struct {
	Name        string `json:"name"`
	Version     string `json:"version"`
	Description string `json:"description"`
	Author      person `json:"author"`
	License     string `json:"license"`
}

// A marketplace lets `claude plugin install` take the plugin from its own folder.
type marketplace struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Owner       person          `json:"owner"`
	Plugins     []pluginListing `json:"plugins"`
}

type pluginListing struct {
	Name   string `json:"name"`
	Source string `json:"source"`
}

// claudePlugin carries the binary, so that it needs no download, no PATH and no launcher.
func (r release) claudePlugin() tarball {
	authors := person{"The " + program + " authors"}
	return tarball{
		name:   fmt.Sprintf("%s-claude-plugin_%s_%s_%s.tar.gz", pluginName, r.version, r.os, r.arch),
		folder: pluginName + "-claude-plugin",
		files: []file{
			jsonFile(".claude-plugin/plugin.json", pluginManifest{
				Name: pluginName, Version: r.version, Description: description, Author: authors, License: "MIT",
			}),
			jsonFile(".claude-plugin/marketplace.json", marketplace{
				Name: pluginName, Description: description, Owner: authors,
				Plugins: []pluginListing{{Name: pluginName, Source: "./"}},
			}),
			{".mcp.json", plain, pluginServer},
			{"hooks/hooks.json", plain, pluginHooks},
			{"README.md", plain, pluginReadme},
			r.license,
			r.binary,
		},
	}
}
