# Installs the library, the command and their files. docs/install.md describes the tree.

PREFIX ?= /usr/local
# Not every shell expands the ~ in PREFIX=~/opt.
DESTINATION = $(DESTDIR)$(patsubst ~/%,$(HOME)/%,$(PREFIX))

.PHONY: install uninstall

# Under sudo, root would build with no Rust of its own, or leave files that the user cannot replace.
install: $(if $(and $(SUDO_USER),$(filter 0,$(shell id -u))),,library) ## Install under PREFIX (/usr/local) and DESTDIR
	@FC='$(FC)' packaging/lay-out $(LIB_DIR)/libacc_rs.so $(LIB_DIR)/acc-rs '$(DESTINATION)'
	@echo 'Installed in $(DESTINATION). Put its bin on your PATH, then try: acc-rs info'

uninstall: ## Remove what `make install` put under PREFIX
	@packaging/remove '$(DESTINATION)'
