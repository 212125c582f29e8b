.PHONY: check watch

check: ## Compile and vet the package
	@go vet ./...

# The sums are taken before the build, so that an edit during it starts another.
watch: ## Check again whenever a source changes
	@while :; do \
		now=$$(cksum Makefile go.mod *.go 2>&1); \
		if [ "$$now" != "$$last" ]; then last=$$now; marker-watch-mcp mark -- go vet ./...; fi; \
		sleep 0.1; \
	done
