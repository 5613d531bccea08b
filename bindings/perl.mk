# Perl. The distribution is staged, and then built, in $(PERL_DIST).

PERL ?= perl
PERL_BUILD = $(abspath $(BUILD))/bindings/perl
PERL_DIST = $(PERL_BUILD)/AI-Moxie
PERL_DEBIAN = $(abspath .deps/perl-debian)
PERL_SOURCES = $(shell find bindings/perl examples tests benchmarks \
  -name '*.p[lm]' -o -name '*.t' -o -name '*.PL')
IN_PERL = source $(PERL_BUILD)/activate &&
PERLTIDY = $(IN_PERL) $(PERL) $(PERL_DEBIAN)/usr/bin/perltidy --profile=bindings/perl/.perltidyrc

.PHONY: perl-sources perl-tools

bindings-perl: perl-sources perl-tools
	@$(IN_PERL) cd $(PERL_DIST) && { [[ Makefile -nt MANIFEST && Makefile -nt Makefile.PL && \
	  Makefile -nt $(abspath VERSION) ]] || \
	  $(PERL) Makefile.PL OPTIMIZE='-O1 -Wall -Wextra -Werror' >/dev/null; }
	@$(IN_PERL) env -u MAKEFLAGS make --silent -C $(PERL_DIST) pure_all >/dev/null

perl-sources: library install-bindings install-perl
	@$(GENERATE) perl
	@bindings/perl/stage $(BUILD) $(PERL_DIST)

test-perl: bindings-perl
	$(IN_PERL) cd $(PERL_DIST) && prove --jobs $(JOBS) t

test-long-perl: bindings-perl install-oracle
	$(IN_PERL) cd $(PERL_DIST) && MOXIE_TEST_CALLS=1000000 prove t/memory.t
	scripts/fetch-fashion-mnist .deps/fashion-mnist
	$(PYTEST) tests/perl/long_*.py

lint-perl: perl-tools install-lint
	@$(LINT)/shellcheck bindings/perl/stage
	@$(PERLTIDY) --assert-tidy --output-path=$$(mktemp -d $(PERL_BUILD)/tidy.XXXXXX)/ $(PERL_SOURCES)
	@rm -r $(PERL_BUILD)/tidy.*
	@$(IN_PERL) $(PERL) $(PERL_DEBIAN)/usr/bin/perlcritic --quiet \
	  --profile bindings/perl/.perlcriticrc $(PERL_SOURCES)
	@podchecker $$(grep -l '^=head1' $(PERL_SOURCES)) 2>&1 | { ! grep -v 'syntax OK'; }

format-perl: perl-tools
	@$(PERLTIDY) --backup-and-modify-in-place --backup-file-extension=/ $(PERL_SOURCES)

perl-tools:
	@scripts/install-debian-packages environments/perl.txt .deps/perl-debian
	@mkdir -p $(PERL_BUILD)
	@$(PERL) -MConfig -pe 's/\@DIST\@/$$ENV{DIST}/g; s/\@(vendor\w+)\@/$$ENV{DEBIAN}$$Config{$$1}/g' \
	  bindings/perl/activate.in >$(PERL_BUILD)/activate
perl-tools: export DIST = $(PERL_DIST)
perl-tools: export DEBIAN = $(PERL_DEBIAN)
