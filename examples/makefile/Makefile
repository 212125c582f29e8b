NAME ?= world

##@ Build
.PHONY: build
build: out/greet ## Build the greeting script

## Print a greeting. Set NAME to choose who is greeted
.PHONY: greet
greet: build
	@out/greet "$(NAME)"

# Undocumented, so it is offered only with --all-targets or --allowed-targets.
out/greet: greet.sh
	@mkdir -p out
	@cp greet.sh $@
	@chmod +x $@

##@ Testing
.PHONY: test
test: build ## Check the greeting
	@test "$$(out/greet tests)" = "Hello, tests!" || { echo "greet.sh:2:1: error: wrong greeting" >&2; exit 1; }
	@echo "1 test passed"

##@ Upkeep
.PHONY: clean release
clean: ## Remove what the build made
	rm -rf out

release: test ## @internal Publish the script
	@echo "Only a person runs this."
