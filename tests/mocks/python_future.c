/* Preloaded, it makes any Python claim a version that does not exist yet. */
const char *Py_GetVersion(void)
{
    return "3.99.0 (main)";
}
