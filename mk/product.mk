# The shim and the tools.
GENERATED := $(BUILD)/generated
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wno-format-nonliteral \
    -Wno-missing-field-initializers
BASE_FLAGS := -std=gnu11 -D_GNU_SOURCE -Ishim -I$(GENERATED)
LTO ?= -flto$(if $(findstring clang,$(CC)),,=auto)

# -fno-builtin-*: the compiler must not turn our wrappers' bodies into calls of those wrappers.
SHIM_FLAGS := -fPIC -fvisibility=hidden -fno-semantic-interposition -fno-plt -fasynchronous-unwind-tables \
    -fno-delete-null-pointer-checks -U_FORTIFY_SOURCE \
    $(addprefix -fno-builtin-,malloc calloc realloc free aligned_alloc posix_memalign strdup strndup)
SHIM_LINK := -shared -Wl,--version-script=shim/libmemprof.map -Wl,-Bsymbolic -Wl,--gc-sections \
    -Wl,-z,now,-z,nodelete,-z,defs,-z,separate-code,--hash-style=gnu -Wl,-soname,libmemprof.so

TOOL_PACKAGES := gio-2.0 jansson libdw libprotobuf-c
# -fwrapv: sums from a damaged file may overflow, and TensorFlow's are defined to wrap.
TOOL_FLAGS = -Itools -fwrapv -DREPORT_PAGE='"$(GENERATED)/report.html"' -DMEMPROF_VERSION='"$(VERSION)"' \
    $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(TOOL_PACKAGES)))
TOOL_LIBS = $(shell $(PKG_CONFIG) --libs $(TOOL_PACKAGES)) -lelf -liberty -lm

PROTO_SOURCES := $(patsubst proto/%.proto,$(GENERATED)/%.pb-c.c,$(wildcard proto/*.proto))
HEADERS := $(PROTO_SOURCES:.c=.h) $(GENERATED)/profile.enums.h $(GENERATED)/layer.json.inc \
    $(GENERATED)/pprof.pb-c.h
SHIM_SOURCES := $(filter-out %/survey.c,$(wildcard shim/*/*.c shim/*/*.S))
# What the tools share with the shim: the ledger's encoder, the settings, and how to list devices.
SHARED_SOURCES := $(filter-out %/store.c,$(wildcard shim/ledger/*.c)) $(wildcard shim/*/survey.c shim/*/describe.c) \
    $(addprefix shim/base/,sys.c text.c symbols.c options.c output_name.c log.c)
TOOL_SOURCES := $(wildcard tools/*/*.c)

objects = $(patsubst %,$(BUILD)/$(1)/%.o,$(patsubst $(BUILD)/%,%,$(2)))
SHIM_OBJECTS := $(call objects,shim.o,$(SHIM_SOURCES) $(PROTO_SOURCES))
TOOL_OBJECTS := $(call objects,tools.o,$(TOOL_SOURCES) $(SHARED_SOURCES) $(PROTO_SOURCES) $(GENERATED)/pprof.pb-c.c)
MANIFEST := memprof-layer/vulkan/implicit_layer.d/memprof.json

.PHONY: all shim
all: shim $(BUILD)/memprof $(BUILD)/memprof-view ## Build libmemprof.so, memprof and memprof-view
shim: $(BUILD)/libmemprof.so $(BUILD)/$(MANIFEST)

vpath %.proto proto tools/render
$(GENERATED)/%.pb-c.c $(GENERATED)/%.pb-c.h: %.proto
	@mkdir -p $(@D)
	protoc-c --proto_path=$(<D) --c_out=$(GENERATED) $<

# ROLE_OWNED for MEMPROF__ROLE__ROLE_OWNED, and so on.
$(GENERATED)/profile.enums.h: $(GENERATED)/profile.pb-c.h
	{ echo '#include "profile.pb-c.h"'; \
	  sed -nE 's/^  (MEMPROF__[A-Z_]*[A-Z]__([A-Z_]+)) = .*/#define \2 \1/p' $<; } > $@

$(GENERATED)/layer.json.inc: shim/vulkan/layer.json
	@mkdir -p $(@D)
	od -An -v -td1 $< | sed -E 's/([0-9]+)/\1,/g' > $@

D3 ?= /usr/share/nodejs/d3/dist/d3.min.js
D3_LICENCE ?= /usr/share/doc/node-d3/copyright
$(GENERATED)/report.html: scripts/build-report $(wildcard tools/report/*) $(D3)
	@mkdir -p $(@D)
	scripts/build-report tools/report $(D3) $(D3_LICENCE) > $@
$(BUILD)/tools.o/tools/render/export_html.c.o: $(GENERATED)/report.html

$(BUILD)/$(MANIFEST): shim/vulkan/layer.json
	install -D -m 644 $< $@

COMPILE = $(CC) $(BASE_FLAGS) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/shim.o/%.o: % | $(HEADERS)
	@mkdir -p $(@D)
	$(COMPILE) $(SHIM_FLAGS) $(LTO)

$(BUILD)/shim.o/%.o: $(BUILD)/% | $(HEADERS)
	@mkdir -p $(@D)
	$(COMPILE) $(SHIM_FLAGS)

$(BUILD)/tools.o/%.o: % | $(HEADERS)
	@mkdir -p $(@D)
	$(COMPILE) $(TOOL_FLAGS)

$(BUILD)/tools.o/%.o: $(BUILD)/% | $(HEADERS)
	@mkdir -p $(@D)
	$(COMPILE)

# protobuf-c is linked in and hidden, so that a program with its own copy never meets ours.
$(BUILD)/libmemprof.so: $(SHIM_OBJECTS) shim/libmemprof.map
	$(CC) $(CFLAGS) $(SHIM_FLAGS) $(LTO) $(LDFLAGS) $(SHIM_LINK) $(SHIM_OBJECTS) -l:libprotobuf-c.a -o $@

$(BUILD)/memprof: $(TOOL_OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(TOOL_LIBS) -o $@

$(BUILD)/memprof-view: $(BUILD)/memprof
	ln -sf memprof $@

-include $(SHIM_OBJECTS:.o=.d) $(TOOL_OBJECTS:.o=.d)
