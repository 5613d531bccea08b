# What is shipped, in dist/. Each package is gathered in $(STAGE) first.

VERSION := $(file <VERSION)
DIST = $(abspath dist)
STAGE = $(abspath $(BUILD))/package
PREFIX_NAME = moxie-$(VERSION)-linux-$(shell uname -m)
LICENSES = $(abspath $(BUILD))/licenses
WRITE_LICENSES = .deps/bindings/bin/python scripts/write_licenses.py
# The packages of environment.yml whose code is in the library or the program.
SHIPPED = onednn openblas libhwy fmt libjpeg-turbo libpng zlib libprotobuf nlohmann_json dlpack cli11
PLUGINS = mpi cuda
PACKAGES = c jvm r perl julia $(PLUGINS)
# Takes the name of an archive, and that of the folder in $(STAGE) which it holds.
PACK = tar --create --gzip --sort=name --owner=0 --group=0 --numeric-owner \
  --file $(STAGE)/archive -C $(STAGE) $(2) && mv $(STAGE)/archive $(DIST)/$(1).tar.gz

.PHONY: package $(PACKAGES:%=package-%) licenses maven-install test-long-packages

package: ## Put every package into dist/; package-NAME makes one
	rm -rf $(DIST)
	@$(MAKE) $(PACKAGES:%=package-%)

package-c: bindings-cpp licenses
	rm -rf $(STAGE)/$(PREFIX_NAME)
	$(TOOLS)/cmake --install $(BUILD) --prefix $(STAGE)/$(PREFIX_NAME) >/dev/null
	rm -f $(PLUGINS:%=$(STAGE)/$(PREFIX_NAME)/lib/libmoxie_%.so)
	cp $(LICENSES)/* $(STAGE)/$(PREFIX_NAME)/share/doc/moxie
	$(call PACK,$(PREFIX_NAME),$(PREFIX_NAME))

# A plugin's archive unpacks over the C archive.
package-mpi: library
package-cuda: cuda
$(PLUGINS:%=package-%): package-%: licenses
	rm -rf $(STAGE)/$(PREFIX_NAME)
	install -D -t $(STAGE)/$(PREFIX_NAME)/lib $(BUILD)/lib/libmoxie_$*.so
	install -D -m 644 -t $(STAGE)/$(PREFIX_NAME)/share/doc/moxie-$* LICENSE
	$(WRITE_LICENSES) .deps/build/fmt $(SHIPPED_$*) \
	  >$(STAGE)/$(PREFIX_NAME)/share/doc/moxie-$*/THIRD-PARTY-LICENSES
	$(call PACK,$(PREFIX_NAME)-$*,$(PREFIX_NAME))

package-jvm: jvm-sources licenses
	$(MAVEN) --activate-profiles spark --projects '!:moxie-scala-launcher' \
	  -Dmaven.test.skip -Dmaven.install.skip \
	  -DaltDeploymentRepository=dist::file:$(DIST)/maven deploy

package-r: r-sources licenses $(if $(OWN_R),,install-r)
	rm -rf $(STAGE)/moxie
	cp -R $(R_PACKAGE) $(STAGE)/moxie
	cp $(LICENSES)/THIRD-PARTY-LICENSES $(STAGE)/moxie/inst
	cd $(STAGE) && $(R_FOR_USER) CMD build moxie >/dev/null
	mv $(STAGE)/moxie_$(VERSION).tar.gz $(DIST)

package-perl: bindings-perl licenses
	$(IN_PERL) env -u MAKEFLAGS make --silent -C $(PERL_DIST) distdir DIST_CP=cp >/dev/null
	rm -rf $(STAGE)/AI-Moxie-$(VERSION)
	mv $(PERL_DIST)/AI-Moxie-$(VERSION) $(STAGE)
	cp $(LICENSES)/THIRD-PARTY-LICENSES $(STAGE)/AI-Moxie-$(VERSION)
	echo THIRD-PARTY-LICENSES >>$(STAGE)/AI-Moxie-$(VERSION)/MANIFEST
	$(call PACK,AI-Moxie-$(VERSION),AI-Moxie-$(VERSION))

package-julia: julia-sources licenses
	rm -rf $(STAGE)/Moxie
	bindings/julia/stage $(BUILD) $(STAGE)/Moxie
	cp $(LICENSES)/THIRD-PARTY-LICENSES $(STAGE)/Moxie
	$(call PACK,Moxie.jl-$(VERSION),Moxie)

licenses: configure install-bindings
	@mkdir -p $(LICENSES) $(STAGE) $(DIST)
	@cp LICENSE $(LICENSES)
	@$(WRITE_LICENSES) $(SHIPPED:%=.deps/build/%) .deps/schema/onnx >$(LICENSES)/THIRD-PARTY-LICENSES

# What `mvn install` runs in the repository's root.
maven-install: jvm-sources
	$(MAVEN) $(MAVEN_REPOSITORY:%=-Dmaven.repo.local=%) -Dmaven.test.skip install

test-long: test-long-packages

test-long-packages: package install-oracle install-r install-julia
	scripts/install-debian-packages environments/debian/installers.txt .deps/installers
	$(PYTEST) tests/packages/long_installs.py
