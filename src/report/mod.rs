//! Questions and their answers as typed values. It never knows terminals or HTML.
