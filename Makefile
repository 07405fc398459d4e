VERSION := 0.1.0
BUILD ?= build
PREFIX ?= /usr/local
CFLAGS ?= -O2 -g

LIBRARIES := libmicrohttpd jansson sqlite3 libuv libsodium libutf8proc libxxhash
TEST_LIBRARIES := check libcurl

WARNINGS := -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion -Wformat=2 -Wvla \
    -Wstrict-prototypes -Wmissing-prototypes
# Fusing a*b+c is left to the kernels, so that the compiler's choices cannot change a model.
COMPILE = $(CC) -std=c17 -D_GNU_SOURCE -DKINDRED_VERSION='"$(VERSION)"' -Isrc -pthread -ffp-contract=off \
    -fno-math-errno $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP
LINK = $(CC) -pthread $(CFLAGS) $(LDFLAGS)
LDLIBS = $(shell pkg-config --libs $(LIBRARIES)) -lm

# A file named *.simd.c is compiled once for each instruction set; see src/ml/kernels.
ISAS := base $(if $(filter x86_64%,$(shell $(CC) -dumpmachine)),avx2 avx512)
ISA_base := -DVEC_BYTES=16
ISA_avx2 := -DVEC_BYTES=32 -mavx2 -mfma -mbmi2 -mpopcnt
ISA_avx512 := -DVEC_BYTES=64 -mavx512f -mavx512bw -mavx512dq -mavx512vl -mfma -mbmi2 -mpopcnt

SIMD_SOURCES := $(shell find src -name '*.simd.c' | sort)
SOURCES := $(filter-out src/server/main.c $(SIMD_SOURCES),$(shell find src -name '*.c' | sort))
EMBEDDED := $(sort $(wildcard migrations/*.sql api/*.yaml))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o) $(BUILD)/embedded.o \
    $(foreach isa,$(ISAS),$(SIMD_SOURCES:%.c=$(BUILD)/$(isa)/%.o))

TESTS := $(patsubst %.c,$(BUILD)/%,$(shell find tests -name 'test_*.c' | sort))
TEST_SUPPORT := $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/support/*.c))

.PHONY: all run test install clean
.SECONDARY:
.DELETE_ON_ERROR:

all: $(BUILD)/kindred

run: $(BUILD)/kindred
	$(BUILD)/kindred serve

test: $(BUILD)/kindred $(TESTS)
	@for test in $(TESTS); do $$test || exit 1; done

install: $(BUILD)/kindred
	install -D $< $(DESTDIR)$(PREFIX)/bin/kindred

clean:
	rm -rf $(BUILD)

$(BUILD)/kindred: $(BUILD)/src/server/main.o $(BUILD)/libkindred.a
	$(LINK) $^ $(LDLIBS) -o $@

$(BUILD)/libkindred.a: $(OBJECTS)
	@rm -f $@
	$(AR) qcs $@ $^

$(BUILD)/src/%.o: src/%.c
	@mkdir -p $(@D)
	$(COMPILE) $(shell pkg-config --cflags $(LIBRARIES)) -c $< -o $@

define simd_rule
$$(BUILD)/$(1)/%.o: %.c
	@mkdir -p $$(@D)
	$$(COMPILE) $$(ISA_$(1)) -DISA=$(1) -c $$< -o $$@
endef
$(foreach isa,$(ISAS),$(eval $(call simd_rule,$(isa))))

$(BUILD)/embedded.c: scripts/embed $(EMBEDDED)
	@mkdir -p $(@D)
	scripts/embed $(EMBEDDED) >$@

$(BUILD)/embedded.o: $(BUILD)/embedded.c
	$(COMPILE) -c $< -o $@

$(BUILD)/tests/%.o: tests/%.c
	@mkdir -p $(@D)
	$(COMPILE) -Itests -DKINDRED_BINARY='"$(abspath $(BUILD))/kindred"' \
	    $(shell pkg-config --cflags $(LIBRARIES) $(TEST_LIBRARIES)) -c $< -o $@

$(BUILD)/libsupport.a: $(TEST_SUPPORT)
	@rm -f $@
	$(AR) qcs $@ $^

$(TESTS): %: %.o $(BUILD)/libsupport.a $(BUILD)/libkindred.a
	$(LINK) $^ $(shell pkg-config --libs $(TEST_LIBRARIES)) $(LDLIBS) -o $@

-include $(shell find $(BUILD) -name '*.d' 2>/dev/null)
