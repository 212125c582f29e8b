package judge

// generalTools belong to no ecosystem.
func generalTools() []Tool {
	return append(fileCommands(), []Tool{
		{name: "shellcheck", kind: Lint},
		{name: "yamllint", kind: Lint},
		{name: "actionlint", kind: Lint},
		{name: "editorconfig-checker", kind: Lint, drops: "-fix", refuses: "-init -dry-run --dry-run"},
		{name: "hadolint", kind: Lint},
		{name: "dprint check", kind: Lint},
		{name: "codespell", kind: Lint, drops: "-w --write-changes", refuses: "-i --interactive",
			config:  configuration{files: ".codespellrc", flags: "--config --toml", sections: "codespell"},
			forbids: "write-changes"},
		{name: "typos", kind: Lint, drops: "-w --write-changes", refuses: "--dump-config"},
	}...)
}
