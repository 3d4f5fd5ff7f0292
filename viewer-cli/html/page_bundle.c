// In C because C23 has #embed and C++23 does not.
const char tenure_page_styles[] = {
#embed "page-bundle.css" suffix(, 0)
};
const char tenure_page_scripts[] = {
#embed "page-bundle.js" suffix(, 0)
};
