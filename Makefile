# `make help` lists the targets.
BUILD ?= build
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config
PYTHON ?= /usr/bin/python3
VERSION := $(shell cat VERSION)

# A recipe that starts with $(call say,ACTION,FILE) prints those two, or with V=1 its command. Under -s, neither.
ifneq ($(V),1)
say = @$(if $(findstring s,$(firstword -$(MAKEFLAGS))),,printf '  %-6s %s\n' $(1) $(2);)
MAKEFLAGS += --no-print-directory
endif

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:

# `make setup GOAL` must have the packages before it asks pkg-config anything, or starts a
# parallel build. So the other goals then run in a second make.
ifneq ($(filter setup,$(MAKECMDGOALS)),)
LATER := $(filter-out setup,$(MAKECMDGOALS))
.PHONY: setup $(LATER)
setup: ## Install the Debian packages that building, the demo and the tests need
	scripts/setup $(LATER)
	$(if $(LATER),$(MAKE) -j$(shell nproc) $(LATER))
$(LATER): setup
	@:
else
include mk/product.mk
include mk/testing.mk
include mk/install.mk
endif

.PHONY: help clean
ifeq ($(filter setup,$(MAKECMDGOALS)),)
help: ## List the targets
	@grep -hE '^[a-z-]+:.*## ' Makefile mk/*.mk | sed 's/:.*## /\t/' | sort | expand -t 14

clean: ## Remove everything that was built
	rm -rf $(BUILD)
endif
