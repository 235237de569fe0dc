EXTENSION = idgen
MODULE_big = idgen
PG_CONFIG ?= pg_config

# The directory of this file, which need not be the one that make runs in.
top := $(patsubst %/,%,$(dir $(firstword $(MAKEFILE_LIST))))
relative = $(patsubst $(top)/%,%,$(sort $(wildcard $(addprefix $(top)/,$(1)))))

OBJS = core.o pg.o
version := $(shell sed -n "s/^default_version = '\(.*\)'/\1/p" $(top)/idgen.control)
DATA = $(call relative,sql/updates/idgen--*.sql)
DATA_built = idgen--$(version).sql idgen--1.0--1.1.sql idgen--1.1--$(version).sql
REGRESS = $(basename $(notdir $(call relative,expected/*.out)))
REGRESS_OPTS = --load-extension=idgen --encoding=UTF8 --no-locale
# Where the tests find sql/include. pg_regress sets it itself from version 15 on.
export PG_ABS_SRCDIR := $(abspath $(top))
EXTRA_CLEAN = $(OBJS:.o=.d) $(OBJS:.o=.cpp)

PG_CPPFLAGS = -I$(top)/src -isystem $(includedir_server) -idirafter $(includedir)
PG_CXXFLAGS = -std=c++20 -fPIC -fvisibility=hidden -MMD -MP -Wall -Wextra -Wconversion $(if $(WERROR),-Werror) \
              $(if $(macos),,-fno-plt)
# libpq is not linked: the lease worker loads it.
SHLIB_LINK = $(if $(macos),,-Wl,--version-script=$(top)/src/pg/exports.map) $(if $(filter linux,$(PORTNAME)),-ldl)
macos = $(filter darwin,$(PORTNAME))

# No function is worth inlining by the JIT compiler, so no bitcode is built.
override with_llvm = no

PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)

# The C++ compiler links, since it knows which standard library it has.
COMPILER = $(CXX) $(CXXFLAGS)

# The files of src/core are compiled as one, and so are those of src/pg, since their headers take most of the time.
sources = $(call relative,src/$(1)/*.cpp src/$(1)/*/*.cpp)
core.o: $(addprefix $(top)/,$(call sources,core))
pg.o: $(addprefix $(top)/,$(call sources,pg))
$(OBJS): %.o:
	printf '#include "%s"\n' $(patsubst src/%,%,$(call sources,$*)) >$*.cpp
	$(CXX) $(CXXFLAGS) $(CPPFLAGS) -c -o $@ $*.cpp

join_sql = awk -v directory=$(top)/sql/install -f $(top)/sql/install/join.awk
updates := $(top)/sql/updates
compare = awk -f $(updates)/statements.awk -f $(updates)/$(1).awk $(updates)/idgen--$(2).sql
$(DATA_built): $(wildcard $(addprefix $(top)/sql/,install/*.* common/*.sql updates/*.awk updates/from-*/*.sql))

# The files of both folders are joined in the order of their names. The retired routines go before the last checks.
parts := $(wildcard $(top)/sql/install/*.sql $(top)/sql/common/*.sql)
parts := $(foreach name,$(sort $(notdir $(parts))),$(filter %/$(name),$(parts)))
last_checks := $(wildcard $(top)/sql/install/9[89]-*.sql)
idgen--$(version).sql:
	$(join_sql) $(filter-out $(last_checks),$(parts)) >$@
	$(call compare,retired,1.1) $@ | $(join_sql) - $(last_checks) >>$@

# update(VERSION, SCRIPT) leads from a released version to the next install script. See sql/updates/README.md.
update = { $(join_sql) $(sort $(wildcard $(updates)/from-$(1)/[0-9]*.sql)) && \
           $(call compare,difference,$(1)) $(2) $(sort $(wildcard $(updates)/from-$(1)/z*.sql)); }
idgen--1.0--1.1.sql:
	$(call update,1.0,$(updates)/idgen--1.1.sql) >$@
idgen--1.1--$(version).sql: idgen--$(version).sql
	$(call update,1.1,idgen--$(version).sql) >$@

.DELETE_ON_ERROR:
-include $(OBJS:.o=.d)
