# `make check` passes, and `make check ARGUMENTS=leak` fails.
app: ../ctest/app.c
	$(CC) -g $$(pkg-config --cflags memprof) $< -o $@

.PHONY: check
check: app
	memprof check --junit leaks.xml -- ./app $(ARGUMENTS)
