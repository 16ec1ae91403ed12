# Installing and packaging. The installed tree holds no absolute path, so it can be moved.
PREFIX ?= /usr/local
ROOT = $(DESTDIR)$(PREFIX)
COMMANDS := run view check diff export top devices
MAN_PAGES := memprof.1 $(COMMANDS:%=memprof-%.1)

# Each is SOURCE:DESTINATION.
INSTALLED = $(BUILD)/libmemprof.so:lib/libmemprof.so $(BUILD)/$(MANIFEST):lib/$(MANIFEST) \
    shim/include/memprof.h:include/memprof.h $(GENERATED)/memprof.pc:lib/pkgconfig/memprof.pc \
    packaging/memprofConfig.cmake:lib/cmake/memprof/memprofConfig.cmake \
    packaging/completion.bash:share/bash-completion/completions/memprof \
    packaging/completion.bash:share/bash-completion/completions/memprof-view \
    $(foreach file,$(wildcard proto/*.proto),$(file):share/memprof/$(notdir $(file))) \
    $(foreach file,README.md $(wildcard docs/* examples/*.* examples/*/*.* examples/*/Makefile python/*.toml python/memprof/*.*),$(file):share/doc/memprof/$(file)) \
    $(foreach page,$(MAN_PAGES),$(GENERATED)/$(page):share/man/man1/$(page))

$(GENERATED)/memprof.pc: packaging/memprof.pc VERSION
	sed 's/@VERSION@/$(VERSION)/' $< > $@

$(GENERATED)/memprof.1: $(BUILD)/memprof scripts/man-page
	scripts/man-page $< > $@

$(GENERATED)/memprof-%.1: $(BUILD)/memprof scripts/man-page
	scripts/man-page $< $* > $@

# So that a bare LD_PRELOAD=libmemprof.so finds it.
REFRESH_LINKER = $(if $(DESTDIR),,if [ "$$(id -u)" = 0 ]; then ldconfig; fi)

.PHONY: install uninstall deb dist
install: all $(GENERATED)/memprof.pc $(MAN_PAGES:%=$(GENERATED)/%) ## Install under PREFIX, in DESTDIR
	install -D $(BUILD)/memprof "$(ROOT)/bin/memprof"
	ln -sf memprof "$(ROOT)/bin/memprof-view"
	@for pair in $(INSTALLED); do install -D -m 644 "$${pair%:*}" "$(ROOT)/$${pair#*:}" || exit; done
	$(REFRESH_LINKER)

uninstall: ## Remove what install put there
	@for pair in $(INSTALLED) :bin/memprof :bin/memprof-view; do rm -f "$(ROOT)/$${pair#*:}"; done
	cd "$(ROOT)" && rm -rf lib/memprof-layer lib/cmake/memprof share/memprof share/doc/memprof
	$(REFRESH_LINKER)

deb: all ## Build a Debian package in the build folder
	rm -rf $(BUILD)/deb
	$(MAKE) install DESTDIR=$(BUILD)/deb PREFIX=/usr
	install -d $(BUILD)/deb/DEBIAN
	sed "s/@VERSION@/$(VERSION)/; s/@ARCHITECTURE@/$$(dpkg --print-architecture)/" packaging/control \
	    > $(BUILD)/deb/DEBIAN/control
	echo 'activate-noawait ldconfig' > $(BUILD)/deb/DEBIAN/triggers
	dpkg-deb --root-owner-group -Zgzip --build $(BUILD)/deb $(BUILD)

dist: ## Make a source tarball of the last commit in the build folder
	@mkdir -p $(BUILD)
	git archive --prefix=memprof-$(VERSION)/ -o $(BUILD)/memprof-$(VERSION).tar.gz HEAD
