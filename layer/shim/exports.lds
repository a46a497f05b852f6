{
  global:
    clGetExtensionFunctionAddress;
  local:
    *;
};
