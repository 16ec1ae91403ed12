/* A program whose main is in the library that it is linked with. */
int main(int argc, char **argv);
