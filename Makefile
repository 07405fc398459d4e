VERSION := 0.1.0
BUILD ?= build
PREFIX ?= /usr/local
CFLAGS ?= -O2 -g
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)

libraries_of = $(shell awk '$$1 == "$(1)" && $$2 == "library" { print $$3 }' scripts/packages.txt)
LIBRARIES := $(call libraries_of,build)
TEST_LIBRARIES := $(call libraries_of,test)

WARNINGS := -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion -Wformat=2 -Wvla \
    -Wstrict-prototypes -Wmissing-prototypes
# Fusing a*b+c is left to the kernels, so that the compiler's choices cannot change a model.
SOURCE_FLAGS = -std=c23 -D_GNU_SOURCE -DKINDRED_VERSION='"$(VERSION)"' -Isrc -pthread -ffp-contract=off \
    -fno-math-errno $(shell pkg-config --cflags $(LIBRARIES)) $(CPPFLAGS)
TEST_FLAGS = -Itests -DKINDRED_BINARY='"$(abspath $(BUILD))/kindred"' -DKINDRED_ROOT='"$(CURDIR)"' \
    $(shell pkg-config --cflags $(TEST_LIBRARIES))
COMPILE = $(CC) $(SOURCE_FLAGS) $(WARNINGS) $(CFLAGS) -MMD -MP
LINK = $(CC) -pthread $(CFLAGS) $(LDFLAGS)
LDLIBS = $(shell pkg-config --libs $(LIBRARIES)) -lm
TEST_LDLIBS = $(shell pkg-config --libs $(TEST_LIBRARIES)) -lcsv

# V=1 shows the commands.
$(V).SILENT:

# Each goal first makes sure of its packages, then builds in a second make that can see them.
SUBMAKE_FLAGS = --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(JOBS))

# A file named *.simd.c is compiled once for each instruction set; see src/ml/kernels.
ISAS := base $(if $(filter x86_64%,$(shell $(CC) -dumpmachine)),avx2 avx512)
ISA_base := -DVEC_BYTES=16
ISA_avx2 := -DVEC_BYTES=32 -mavx2 -mfma -mbmi2 -mpopcnt
ISA_avx512 := -DVEC_BYTES=64 -mavx512f -mavx512bw -mavx512dq -mavx512vl -mfma -mbmi2 -mpopcnt

SIMD_SOURCES := $(shell find src -name '*.simd.c' | sort)
SOURCES := $(filter-out src/server/main.c $(SIMD_SOURCES),$(shell find src -name '*.c' | sort))
# The console's libraries come from their packages. Elsewhere than on Debian, name their folder in JS_LIBRARIES.
JS_LIBRARIES ?= /usr/share/javascript
export JS_LIBRARIES
EMBEDDED := $(sort $(wildcard migrations/*.sql api/*.yaml web/*.js web/*.css web/*.html web/*.svg examples/*.csv \
    examples/*.png) $(addprefix $(JS_LIBRARIES)/,$(shell awk '$$2 == "script" { print $$3 }' scripts/packages.txt)))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o) $(BUILD)/embedded.o \
    $(foreach isa,$(ISAS),$(SIMD_SOURCES:%.c=$(BUILD)/$(isa)/%.o))

TESTS := $(patsubst %.c,$(BUILD)/%,$(shell find tests -name 'test_*.c' 2>/dev/null | sort))
TEST_SUPPORT := $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/support/*.c))

# ONLY holds starts of paths: make test ONLY='tests/base tests/api/test_jobs'.
TEST_RUNS := $(addsuffix .run,$(filter $(patsubst %,$(BUILD)/%%,$(or $(ONLY),tests)),$(TESTS)))
ifndef KINDRED_TEST_POSTGRES
TEST_RUNS := $(filter-out $(BUILD)/tests/replicas/%,$(TEST_RUNS))
endif

FUZZ_SECONDS ?= 60
FUZZ_BUILD := $(BUILD)/fuzz
# Unlike GCC, clang warns when an enum's constant meets a float, and ours are plain integers.
FUZZ_CFLAGS := -O1 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all -Wno-enum-float-conversion
FUZZERS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ_RUNS := $(filter $(addsuffix .fuzz,$(or $(ONLY),%)),$(FUZZERS:$(BUILD)/tests/fuzz/fuzz_%=%.fuzz))

C_FILES = $(shell find $(wildcard src tests bench) -name '*.[ch]' | sort)
SHELL_FILES = .ci/run $(shell grep -rlE '^.!.*sh$$' scripts)
PYTHON_FILES = $(shell find . -name '*.py' -not -path './build/*' -not -path './node_modules/*')
FILES ?= $(C_FILES)
TIDY_RUNS := $(addsuffix .tidy,$(filter %.c,$(FILES)))

.PHONY: all run test test-browser test-postgres install lint tidy format bench bench-kernels fuzz clean
.PHONY: $(FUZZ_RUNS) $(TEST_RUNS) $(TIDY_RUNS)
.SECONDARY:
.DELETE_ON_ERROR:

all:
	scripts/require build
	$(MAKE) $(SUBMAKE_FLAGS) $(BUILD)/kindred

run: all
	exec $(BUILD)/kindred serve

test:
	$(if $(TEST_RUNS),,$(error No test's path starts with $(ONLY)))
	scripts/require build test
	$(MAKE) $(SUBMAKE_FLAGS) $(BUILD)/kindred $(TEST_RUNS:.run=)
	$(MAKE) --no-print-directory -j2 --keep-going --output-sync=target $(TEST_RUNS)
	echo 'All $(words $(TEST_RUNS)) test programs passed.'

test-browser: all
	scripts/require browser
	$(MAKE) --no-print-directory node_modules
	KINDRED_BINARY='$(abspath $(BUILD))/kindred' node --test tests/browser/*.test.js

node_modules: package-lock.json
	npm ci --silent --ignore-scripts
	touch $@

test-postgres:
	scripts/require build test postgres
	scripts/with-postgres $(MAKE) --no-print-directory test ONLY='$(or $(ONLY),tests/store tests/api tests/replicas)'

install: all
	install -D $(BUILD)/kindred '$(DESTDIR)$(PREFIX)/bin/kindred'
	echo 'Installed $(DESTDIR)$(PREFIX)/bin/kindred'

lint:
	scripts/require build test lint
	scripts/check-includes
	clang-format-22 --dry-run --Werror $(C_FILES)
	shellcheck $(SHELL_FILES)
	ruff check --quiet $(PYTHON_FILES)
	ruff format --quiet --check $(PYTHON_FILES)
	mypy --no-error-summary $(PYTHON_FILES)
	$(MAKE) --no-print-directory node_modules
	npm run --silent lint
	$(MAKE) --no-print-directory tidy

tidy:
	$(MAKE) $(SUBMAKE_FLAGS) --keep-going --output-sync=target $(TIDY_RUNS)

format:
	clang-format-22 -i $(C_FILES)
	ruff format --quiet $(PYTHON_FILES)
	npm run --silent format

bench: all
	scripts/require bench postgres
	scripts/bench --binary $(BUILD)/kindred --only '$(ONLY)' $(BENCH_FLAGS)
	$(if $(ONLY),,$(MAKE) --no-print-directory bench-kernels)

bench-kernels: all
	$(MAKE) $(SUBMAKE_FLAGS) $(BUILD)/time-kernels >&2
	$(BUILD)/time-kernels

fuzz:
	$(if $(FUZZ_RUNS),,$(error No fuzzer is named $(ONLY)))
	scripts/require build test fuzz
	$(MAKE) $(SUBMAKE_FLAGS) BUILD=$(FUZZ_BUILD) CC=clang-22 CFLAGS='$(FUZZ_CFLAGS)' $(FUZZ_RUNS)

clean:
	rm -rf $(BUILD)

$(TEST_RUNS): %.run: %
	$(OWN_CLUSTER) scripts/run-test $<

# It stops PostgreSQL, which the tests beside it would notice.
$(BUILD)/tests/replicas/test_outages.run: OWN_CLUSTER = scripts/with-postgres

$(FUZZ_RUNS): %.fuzz: $(BUILD)/tests/fuzz/fuzz_%
	mkdir -p $(BUILD)/corpus/$*
	$< -dict=tests/fuzz/$*.dict -max_total_time=$(FUZZ_SECONDS) -max_len=1024 -len_control=20 -timeout=10 \
	    -verbosity=0 -print_final_stats=1 -artifact_prefix=$(BUILD)/$*- $(BUILD)/corpus/$*

# Without carets, clang leaves out its count of the warnings that it hid in system headers.
# The analyzer gets a quarter of its usual steps for each function, which keeps CI within its time.
$(TIDY_RUNS): %.tidy:
	clang-tidy-22 --quiet $* -- $(SOURCE_FLAGS) $(TEST_FLAGS) -fno-caret-diagnostics \
	    -Xclang -analyzer-config -Xclang max-nodes=56000 \
	    $(if $(filter %.simd.c,$*),$(ISA_base) -DISA=base)

$(BUILD)/kindred: $(BUILD)/src/server/main.o $(BUILD)/libkindred.a
	echo "  LINK $@"
	$(LINK) $^ $(LDLIBS) -o $@

$(BUILD)/time-kernels: bench/kernels/main.c $(ISAS:%=$(BUILD)/%/bench/kernels/peak.simd.o) $(BUILD)/libkindred.a
	$(COMPILE) $(LDFLAGS) $(filter-out %.h,$^) $(LDLIBS) -o $@

$(BUILD)/libkindred.a: $(OBJECTS)
	rm -f $@
	$(AR) qcs $@ $^

$(BUILD)/src/%.o: src/%.c
	mkdir -p $(@D)
	echo "  CC   $<"
	$(COMPILE) -c $< -o $@

define simd_rule
$$(BUILD)/$(1)/%.o: %.c
	mkdir -p $$(@D)
	echo "  CC   $$< ($(1))"
	$$(COMPILE) $$(ISA_$(1)) -DISA=$(1) -c $$< -o $$@
endef
$(foreach isa,$(ISAS),$(eval $(call simd_rule,$(isa))))

$(BUILD)/embedded.c: scripts/embed $(EMBEDDED)
	mkdir -p $(@D)
	scripts/embed $(EMBEDDED) >$@

$(BUILD)/embedded.o: $(BUILD)/embedded.c
	$(COMPILE) --embed-dir=. -c $< -o $@

$(BUILD)/tests/%.o: tests/%.c
	mkdir -p $(@D)
	echo "  CC   $<"
	$(COMPILE) $(TEST_FLAGS) -c $< -o $@

$(BUILD)/libsupport.a: $(TEST_SUPPORT)
	rm -f $@
	$(AR) qcs $@ $^

$(TESTS): %: %.o $(BUILD)/libsupport.a $(BUILD)/libkindred.a
	$(LINK) $^ $(TEST_LDLIBS) $(LDLIBS) -o $@

$(FUZZERS): %: %.o $(BUILD)/tests/fuzz/reader.o $(BUILD)/libkindred.a
	$(LINK) -fsanitize=fuzzer $^ $(LDLIBS) -o $@

-include $(shell find $(BUILD) -name '*.d' 2>/dev/null)
