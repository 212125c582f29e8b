.PHONY: test watch watch-entr

test: ## Run the tests
	go test ./...

watch: ## @internal Test on each change, with watchexec
	@watchexec --quiet --on-busy-update=queue --exts go,mod -- marker-watch-mcp mark -- go test ./...

watch-entr: ## @internal Test on each change, with entr
	@while :; do ls go.mod *.go | entr -d marker-watch-mcp mark -- go test ./...; [ $$? -eq 2 ] || break; done
