# Programs that were written for MXNet by others: Deep Java Library, GluonCV and GluonTS.

.PHONY: test-long-clients

test-long: test-long-clients

test-long-clients: jvm-sources install-oracle install-clients
	$(subst bindings/pom.xml,tests/clients/pom.xml,$(MAVEN)) dependency:copy-dependencies \
	  -DoutputDirectory=$(abspath $(BUILD))/clients
	JDK=$(JDK) $(PYTEST) tests/clients/long_clients.py
